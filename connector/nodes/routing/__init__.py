"""Runs the operations that a description declares with `routing`."""

from connector.nodes.routing.call import RoutedCall

__all__ = ["RoutedCall"]
