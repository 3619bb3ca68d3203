"""Views of a whole data set: a gallery of crops, and charts."""
