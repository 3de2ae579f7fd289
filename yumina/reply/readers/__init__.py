"""The readers that the scanner calls, one for each kind of piece in a reply.

A reader takes a `Cursor` and a position, and returns a `Piece` with its node and its faults. Only
the fast routes, `fast` and `fast_patch`, add to the scan's results themselves.
"""
