"""A tag with a state of its own: after `[scene: tavern fade 2s]`, `{{scene.name}}` is tavern."""

import attrs

import yumina


@attrs.frozen
class Scene(yumina.StatefulEffect):
    variable = yumina.Variable("scene", default={"name": "", "fade": 0}, description="On stage.")

    name: str
    seconds: float = 0

    def update(self, old):
        return {"name": self.name, "fade": self.seconds}


scene = yumina.Tag("scene", 'start: NAME ["fade" NUMBER "s"]', Scene, "Change the backdrop.")
language = yumina.Language(tags=[scene])
