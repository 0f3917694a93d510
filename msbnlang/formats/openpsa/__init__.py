"""The Open-PSA Model Exchange Format, version 2.0d: fault trees, event trees and their data."""
