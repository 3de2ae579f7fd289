"""The work of `yumina fuzz`: testing another parser, or this library, with generated replies.

Start at `campaign.py`. Needs the extra `testing`.
"""
