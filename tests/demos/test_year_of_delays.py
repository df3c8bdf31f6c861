from itertools import product

from uqcourse.demos.l17_rare_events_and_drift import CHOICES, YearOfDelays


def test_every_line_stays_on_the_chart_and_clear_of_the_legend():
    demo = YearOfDelays()
    (legend,) = demo.figure.legends
    assert not any(legend.get_window_extent().overlaps(ax.bbox) for ax in demo.figure.axes)
    with demo.one_refresh():
        for settings in product(CHOICES, [0, 100, 400], [0, 7, 14]):
            for name, value in zip(["flights", "step", "delay"], settings, strict=True):
                demo.controls[name].value = value
            demo.update()
            for line in demo.moving:
                bottom, top = line.axes.get_ylim()
                assert bottom <= min(line.get_ydata()) <= max(line.get_ydata()) <= top, settings
