"""The errors that relulab raises on purpose. Each message names a cause and a remedy."""


class RelulabError(Exception):
    """Something that the user can put right: a setting, a data file or a saved run."""


class SettingsError(RelulabError, ValueError):
    """A setting that is out of range. As a ValueError, msgspec reports it with the field's path."""


class DataError(RelulabError):
    """A file of messages that cannot be read, or cannot be trained on."""


class ArchiveError(RelulabError):
    """A run that cannot be saved, or a saved run that is not whole."""


class EditError(RelulabError):
    """A notebook's cell that its reader has edited, and that no longer works."""


class ModelError(RelulabError):
    """A language model or a fitted classifier that cannot be fetched, or that relulab cannot follow exactly."""


class LessonError(RelulabError):
    """A lesson's file that cannot be read, or whose answers cannot be worked out."""
