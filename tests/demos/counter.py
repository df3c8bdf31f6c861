"""A demo small enough to reason about, for the tests of the player."""

from uqcourse.demos.base import Demo
from uqcourse.demos.controls import menu, slider


class Counter(Demo):
    """A dot on a line, as high as the number of presses."""

    size = (4.0, 2.0)

    def __init__(self):
        super().__init__(
            x=slider("x", 2, 0, 10, 1),
            colour=menu("colour", ["red", "blue", "green"]),
            add=self.button("Add", self.count_press),
            clear=self.button("Clear", lambda: setattr(self, "memory", 0)),
        )

    def click(self, x, y):
        self.controls["x"].value = round(x)

    def draw(self, figure):
        self.click_axes = figure.subplots()
        self.click_axes.set(xlim=(-0.5, 10.5), ylim=(-1, 4))
        (self.dot,) = self.click_axes.plot([], [], "o", markersize=20)
        self.image = self.click_axes.imshow([[0, 1], [2, 3]], extent=(7, 10, 1, 3.5), aspect="auto")
        return [self.image, self.dot]

    def update(self):
        self.dot.set(data=([self["x"]], [self.memory]), color=self["colour"])
        self.controls["clear"].disabled = not self.memory
        return f"{self['x']} {self['colour']} {self.memory}"
