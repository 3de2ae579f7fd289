"""A language with one more operation, two more tags and one more macro.

Try it from this folder:

    echo '[image: harbour] [hp: divide 2]' | yumina parse --language extension:language
"""

import attrs

import yumina


class Divide(yumina.Update):
    def update(self, old):
        if type(old) not in (int, float):
            raise yumina.Refusal("only a number can be divided")
        if self.value == 0:
            raise yumina.Refusal("this divides by zero", code="out-of-range")
        return old / self.value


@attrs.frozen
class Image(yumina.Effect):
    name: str


@attrs.frozen
class Speaker(yumina.Effect):
    name: str
    mood: str | None = None


def weather(context):
    """Today's weather, as the host reports it."""
    return context.extra.get("weather", "fog")


language = yumina.Language(
    operations=[yumina.Operation("divide", "NUMBER", Divide, help="Divide a number.")],
    tags=[
        yumina.Tag("image", "start: NAME", Image, help="Show a picture."),
        yumina.Tag("speaker", 'start: (NAME | STRING) ("," NAME)?', Speaker, help="Who speaks."),
    ],
    macros={"weather": weather},
)
