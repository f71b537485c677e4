"""The SMS lab as terminal text, HTML and SVG. Views hold no controls, so the lab and the report share them."""
