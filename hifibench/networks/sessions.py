"""Session lives with the other readers of weight files, where face finders can reach it."""

from ..weights.sessions import Session as Session
