"""Finding authors' words and regexes in a text, for entries, rules and injections alike."""
