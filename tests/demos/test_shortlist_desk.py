from uqcourse.demos.l10_conformal_prediction import ShortlistDesk


def test_new_rows_are_drawn_without_moving_the_slider():
    desk = ShortlistDesk()
    desk.controls["rows"].value = 2000
    before = desk.update()
    desk.controls["resample"].click()
    assert desk["rows"] == 2000
    assert desk.update() == before
    assert "lower n" in before
    assert desk.controls["resample"].disabled

    desk.controls["rows"].value = 100
    before = desk.update()
    desk.controls["resample"].click()
    assert desk.update() != before


def test_orange_is_explained_only_when_a_class_is_orange():
    desk = ShortlistDesk()
    desk.controls["rows"].value = 2000
    assert "Orange" in desk.update()
    desk.controls["by_class"].value = True
    assert "Orange" not in desk.update()
