"""The Last Layer Lab offers only the controls that do something."""

from uqcourse.demos.l15_bayes_at_scale import LastLayerLab


def test_the_fourier_length_is_disabled_for_relu_features():
    demo = LastLayerLab()
    for features, disabled in [("ReLU", True), ("Fourier", False)]:
        demo.controls["features"].value = features
        assert demo.controls["length"].disabled == disabled
