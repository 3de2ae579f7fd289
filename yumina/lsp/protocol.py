"""Answering the requests that pygls would leave without an answer."""

from typing import Any

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException
from pygls.protocol import LanguageServerProtocol


class StrictProtocol(LanguageServerProtocol):
    """The protocol of pygls, with an error for each request that is malformed or out of turn."""

    is_initialized = False

    @property
    def was_shut_down(self) -> bool:
        return self._shutdown

    def refuse(self, id: object, code: lsp.ErrorCodes, message: str) -> None:
        """Answer the request with this id with a JSON-RPC error."""
        error = {"code": code.value, "message": message}
        self._send_data({"jsonrpc": self.VERSION, "id": id, "error": error})

    def structure_message(self, data: dict[str, Any]) -> Any:
        """Called by pygls to type a message. One that does not fit its method stays a `dict`."""
        try:
            return super().structure_message(data)
        except JsonRpcException:
            return data

    def handle_message(self, message: Any) -> None:
        """Called by pygls for each message. Calls are served from `initialize` to `shutdown`."""
        if getattr(message, "jsonrpc", None) != self.VERSION:
            self._refuse_malformed(message)
            return
        method = getattr(message, "method", None)  # a response has none
        if method == lsp.INITIALIZE:
            self.is_initialized = True
        if method in (None, lsp.EXIT) or (self.is_initialized and not self._shutdown):
            super().handle_message(message)
        elif hasattr(message, "id"):
            codes = lsp.ErrorCodes
            code = codes.InvalidRequest if self._shutdown else codes.ServerNotInitialized
            self.refuse(message.id, code, "the server is not running")

    def _refuse_malformed(self, message: object) -> None:
        """Say what is wrong with a message. A notification has no id, and gets no answer."""
        codes = lsp.ErrorCodes
        data = message if isinstance(message, dict) else {"id": getattr(message, "id", None)}
        is_call = data.get("jsonrpc") == self.VERSION and isinstance(data.get("method"), str)
        if not is_call:
            self.refuse(data.get("id"), codes.InvalidRequest, "this is not a JSON-RPC request")
        elif "id" in data and self.get_message_type(str(data["method"])) is None:
            self.refuse(data["id"], codes.MethodNotFound, "there is no such method")
        elif "id" in data:
            self.refuse(data["id"], codes.InvalidParams, "the parameters do not fit the method")
