"""Answering the requests that pygls would leave without an answer."""

from typing import Any

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException
from pygls.protocol import LanguageServerProtocol


class Protocol(LanguageServerProtocol):
    is_initialized = False

    @property
    def was_shut_down(self) -> bool:
        return self._shutdown

    def refuse(self, id: object, code: lsp.ErrorCodes, message: str) -> None:
        error = {"code": code.value, "message": message}
        self._send_data({"jsonrpc": self.VERSION, "id": id, "error": error})

    def structure_message(self, data: dict[str, Any]) -> Any:
        """A message that does not fit its method stays a `dict`."""
        try:
            return super().structure_message(data)
        except JsonRpcException:
            return data

    def handle_message(self, message: Any) -> None:
        codes = lsp.ErrorCodes
        if getattr(message, "jsonrpc", None) != self.VERSION:
            data = message if isinstance(message, dict) else {"id": getattr(message, "id", None)}
            is_call = data.get("jsonrpc") == self.VERSION and isinstance(data.get("method"), str)
            if "id" in data and is_call and self.get_message_type(str(data["method"])) is None:
                self.refuse(data["id"], codes.MethodNotFound, "there is no such method")
            elif "id" in data and is_call:
                self.refuse(data["id"], codes.InvalidParams, "the parameters do not fit the method")
            elif not is_call:
                self.refuse(data.get("id"), codes.InvalidRequest, "this is not a JSON-RPC request")
            return
        method = getattr(message, "method", None)
        self.is_initialized = self.is_initialized or method == lsp.INITIALIZE
        if method in (None, lsp.EXIT) or (self.is_initialized and not self._shutdown):
            super().handle_message(message)
        elif hasattr(message, "id"):
            code = codes.InvalidRequest if self._shutdown else codes.ServerNotInitialized
            self.refuse(message.id, code, "the server is not running")
