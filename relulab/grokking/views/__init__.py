"""The grokking lab's pictures and sentences, as HTML and SVG."""
