"""A folder of images: live scenes, autosave, the cache and batch jobs."""
