from .array_training import fit as fit
from .cluster import ClusterError as ClusterError
from .prediction import decision_function as decision_function
from .prediction import predict as predict
from .prediction import score as score
