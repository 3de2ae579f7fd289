"""One reader for each kind of piece. A reader returns a `Piece`, and changes nothing."""
