from .comparison import Comparison as Comparison
from .comparison import compare as compare
from .evaluation import evaluate as evaluate
from .matching import match_boundaries as match_boundaries
from .occlusion import FigureGround as FigureGround
from .occlusion import figure_ground as figure_ground
from .report import Report as Report
from .suppression import suppress_non_maxima as suppress_non_maxima
