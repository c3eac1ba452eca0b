from builder.models.accounts import ApiKey, CacheEntry, Invitation
from builder.models.agents import Agent, Package
from builder.models.audit import AuditEntry
from builder.models.credentials import Connection, PrivateOrigin, Secret
from builder.models.installation import Setting
from builder.models.jobs import Evaluation, Job
from builder.models.releases import TRIAL, Canary, Deployment, Environment, Version
from builder.models.services import ToolService
from builder.models.steps import (
    STEP_MODELS,
    Flow,
    HttpCallSet,
    LangChainTask,
    OutputSet,
    Parser,
    PropertySet,
    RuleSet,
    Step,
)
from builder.models.workspaces import MemberRole, Membership, Workspace

__all__ = [
    "STEP_MODELS",
    "TRIAL",
    "Agent",
    "ApiKey",
    "AuditEntry",
    "CacheEntry",
    "Canary",
    "Connection",
    "Deployment",
    "Environment", "Evaluation",
    "Flow",
    "HttpCallSet",
    "Invitation",
    "Job",
    "LangChainTask",
    "MemberRole",
    "Membership",
    "OutputSet",
    "Package",
    "Parser",
    "PrivateOrigin",
    "PropertySet",
    "RuleSet",
    "Secret",
    "Setting",
    "Step",
    "ToolService",
    "Version",
    "Workspace",
]  # fmt: skip
