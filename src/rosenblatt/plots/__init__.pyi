from .boundary import plot_boundary as plot_boundary
from .curves import plot_loss as plot_loss
from .curves import plot_mistakes as plot_mistakes
from .figures import save_plot as save_plot
from .page import save_page as save_page
from .proof import plot_verdict as plot_verdict
