"""Runs the operations that a description declares with `routing`."""

from connector.nodes.declarative.call import RoutedCall

__all__ = ["RoutedCall"]
