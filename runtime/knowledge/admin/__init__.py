from runtime.knowledge.admin import bases

__all__ = ["bases"]
