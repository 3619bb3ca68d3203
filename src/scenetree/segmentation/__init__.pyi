from .detectors import Detection as Detection
from .detectors import Detector as Detector
from .detectors import GradientDetector as GradientDetector
from .detectors import NetworkDetector as NetworkDetector
from .detectors import default_detector as default_detector
from .hierarchy import Hierarchy as Hierarchy
from .segmenting import segment as segment
