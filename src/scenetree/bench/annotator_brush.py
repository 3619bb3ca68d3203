from scenetree.bench.annotator import Brush as Brush
