import attrs
from yumina.state.schema import Schema
from yumina.state.schema_file import read_schema
from yumina.state.state import State
from yumina.syntax.fields import Fields
from yumina.syntax.json_files import JsonDocument
from yumina.syntax.files import read_text


@attrs.frozen
class World:
    schema: Schema

    @classmethod
    def from_json(cls, t):
        f = Fields.of(JsonDocument(t))
        s = read_schema(f)
        f.finish()
        return cls(s)

    @classmethod
    def load(cls, p):
        return cls.from_json(read_text(p))

    def initial_state(self):
        return State.initial(self.schema)
