"""The strategies for photos: DINOv2 features, kernel matchers and a segmenter that is taught."""
