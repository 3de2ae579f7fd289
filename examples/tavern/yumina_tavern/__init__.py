"""One extension of each kind. Give `--language yumina_tavern:language` to any command."""

from yumina_tavern import assign, dice, each, near, pipe, rules, scenes

language = (
    dice.language
    | scenes.language
    | assign.language
    | each.language
    | pipe.language
    | near.language
    | rules.language
)
