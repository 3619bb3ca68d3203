import numpy as np
import pytest
from skimage import data

from scenetree._support.errors import SceneError
from scenetree.models.dino import patch_features


def test_patches_are_most_like_those_of_the_same_thing():
    image = np.hstack([data.astronaut()[:300, 100:350], data.chelsea()[:, 100:350]])
    features = patch_features(image, (8, 14))
    assert features.shape == (8, 14, 384)
    unit = features / np.linalg.norm(features, axis=2, keepdims=True)
    like_cat = unit @ unit[4, 10]
    assert like_cat[:, 8:].mean() > like_cat[:, :6].mean() + 0.3


@pytest.mark.parametrize("image", [np.zeros((9, 9, 3)), np.zeros((9, 9), np.uint8)])
def test_only_rgb_bytes_are_taken(image):
    with pytest.raises(SceneError, match="RGB uint8"):
        patch_features(image)
