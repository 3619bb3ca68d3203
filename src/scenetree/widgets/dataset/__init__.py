"""Views of a whole data set: a gallery of crops, charts and a map."""
