from .cluster import ClusterError as ClusterError
from .estimator import fit as fit
from .prediction import decision_function as decision_function
from .prediction import predict as predict
from .prediction import score as score
