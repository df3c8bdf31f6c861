from counter import Counter
from demo_plays import play
from demo_recorder import Recorder


def readouts(recorder):
    return [frame.readout for frame in recorder.frames]


def presses(recorder):
    texts = readouts(recorder)
    return [(button, texts[before], texts[after]) for button, before, after in recorder.presses]


def test_a_sweep_records_each_combination_once_and_puts_the_controls_back():
    recorder = Recorder(Counter())
    recorder.sweep("colour", x=[2, 5])
    recorder.sweep(x=[5])
    assert readouts(recorder) == ["2 red 0", "5 red 0", "2 blue 0", "5 blue 0"]
    assert [frame.setting for frame in recorder.frames] == [(2, 0), (5, 0), (2, 1), (5, 1)]
    assert len({frame.layers for frame in recorder.frames}) == 4
    assert len({frame.layers[:2] for frame in recorder.frames}) == 1  # the image is shared
    assert recorder.show() == 0


def test_a_press_starts_a_scene_unless_it_leads_back_to_one():
    recorder = Recorder(Counter())
    recorder.press("add")
    recorder.sweep(x=[7])
    recorder.press("clear")
    recorder.sweep(x=[7])
    assert readouts(recorder) == ["2 red 0", "2 red 1", "7 red 1", "7 red 0"]
    assert [frame.scene for frame in recorder.frames] == [0, 1, 1, 0]
    assert presses(recorder) == [("add", "2 red 0", "2 red 1"), ("clear", "2 red 1", "2 red 0")]


def test_a_shortcut_is_pressed_at_every_combination_and_keeps_the_scene():
    recorder = Recorder(Counter())
    recorder.sweep("colour", shortcuts=["home"])
    assert presses(recorder) == [("home", "2 red 0", "0 red 0"), ("home", "2 blue 0", "0 blue 0")]
    assert {frame.scene for frame in recorder.frames} == {0}


def test_a_demo_that_declares_nothing_gets_every_control_and_its_clicks():
    demo = Counter()
    recorder = Recorder(demo)
    play(demo, recorder)
    wanted = {f"{x} {colour} 0" for x in range(11) for colour in ("red", "blue")}
    assert wanted <= set(readouts(recorder))
    assert {press.button for press in recorder.presses} == {"add", "clear", "home"}
    assert [recorder.clicks[0][column][0] for column in (0, 30, -1)] == [0, 5, 10]


def test_clicks_that_change_more_than_the_controls_are_left_to_the_kernel():
    class Adding(Counter):
        def click(self, x, y):
            super().click(x, y)
            self.count += 1

    recorder = Recorder(Adding())
    recorder.everything()
    assert recorder.clicks == []
