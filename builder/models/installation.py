from django.db import models


class Setting(models.Model):
    """A fact about the whole installation, which all of its processes share."""

    name = models.CharField(max_length=50, primary_key=True)
    value = models.TextField()

    def __str__(self) -> str:
        return self.name

    @classmethod
    def read(cls, name: str) -> str:
        return cls.objects.filter(name=name).values_list("value", flat=True).first() or ""

    @classmethod
    def write(cls, name: str, value: str) -> None:
        cls.objects.update_or_create(name=name, defaults={"value": value})
