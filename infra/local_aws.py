"""Teaches moto enough for a real `sam deploy`. Without this it succeeds and creates nothing."""

import json
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

from moto.cloudformation import responses as formation
from moto.core.common_models import CloudFormationModel
from moto.core.models import DEFAULT_ACCOUNT_ID
from moto.iam.models import Role
from moto.s3.models import s3_backends
from moto.secretsmanager.models import secretsmanager_backends
from moto.secretsmanager.responses import SecretsManagerResponse
from samtranslator.parser.parser import Parser
from samtranslator.translator.translator import Translator
from samtranslator.yaml_helper import yaml_parse

_kept: list[type] = []  # moto finds its models through weak references to subclasses


def translate(text: str) -> Any:
    template = yaml_parse(text)
    if not template.pop("Transform", None):
        return template
    return Translator({}, Parser()).translate(template, {})


def _template_at(url: str, account_id: str, partition: str) -> str:
    bucket, _, key = urlsplit(url).path[1:].partition("/")
    stored: Any = s3_backends[account_id][partition].get_object(bucket, key)
    return json.dumps(translate(stored.value.decode()))


def _create_secret(name: str, properties: Any, region: str) -> str:
    backend: Any = secretsmanager_backends[DEFAULT_ACCOUNT_ID][region]
    backend._add_secret(name, secret_string=properties["SecretString"])
    return str(backend.secrets[name].arn)


def _teach(kind: str, create: Callable[[str, Any, str], str] = lambda name, *_: name) -> None:
    def from_json(
        cls: Any, /, name: str, resource: Any, account: str, region: str, **_: Any
    ) -> Any:
        made = cls()
        made.physical_resource_id = create(name, resource["Properties"], region)
        return made

    members = {
        "cloudformation_type": staticmethod(lambda: kind),
        "cloudformation_name_type": staticmethod(lambda: ""),
        "has_cfn_attr": classmethod(lambda cls, attribute: False),
        "create_from_cloudformation_json": classmethod(from_json),
        "update_from_cloudformation_json": classmethod(
            lambda cls, original_resource, **_: original_resource
        ),
        "delete_from_cloudformation_json": classmethod(lambda cls, *_, **__: None),
    }
    _kept.append(type(kind, (CloudFormationModel,), members))


def teach_moto() -> None:
    patched: Any = (formation, Role, SecretsManagerResponse)
    patched[0].get_stack_from_s3_url = _template_at
    put_policy = Role.put_policy  # it keeps a template's policy as a dict, and then cannot read it
    patched[1].put_policy = lambda role, name, policy: put_policy(
        role, name, policy if isinstance(policy, str) else json.dumps(policy)
    )
    # It checks access to a secret against "*", so a scoped policy would never match.
    patched[2]._determine_resource = lambda response: json.loads(response.body).get("SecretId", "*")
    _teach("AWS::SecretsManager::Secret", _create_secret)
    for kind in (
        "Scheduler::Schedule",
        "Lambda::EventInvokeConfig",
        "CloudWatch::Alarm",
        "Logs::QueryDefinition",
    ):
        _teach(f"AWS::{kind}")
