"""The browser explorer. It needs the extra `explorer`."""
