import type { SourceFile } from '../../hcl/diagnostic.ts';
import { isJsonSyntax } from '../../hcl/json-syntax/parse.ts';
import { API_ONLY, attr, block, one, unstored } from '../../jobspec/fields.ts';
import { natural, text, textList, textMap } from '../../jobspec/kinds.ts';
import { present } from '../../jobspec/rules.ts';
import { outlineOf } from '../../jobspec/vocabulary.ts';
import type { NamespaceSpec } from '../../model/access/namespace.ts';
import { specFromHcl, specFromJson } from './spec-file.ts';

const capabilities = block({
  EnabledTaskDrivers: attr('enabled_task_drivers', textList),
  DisabledTaskDrivers: attr('disabled_task_drivers', textList),
  EnabledNetworkModes: attr('enabled_network_modes', textList),
  DisabledNetworkModes: attr('disabled_network_modes', textList),
});

/** For Nomad Enterprise, where an empty list allows nothing and an absent one everything. */
const choice = block({
  Default: attr('default', text),
  Allowed: attr('allowed', textList, { keepsEmpty: true }),
  Denied: attr('denied', textList),
});

const schema = block({
  Name: attr('name', text, { check: present('A namespace needs a name') }),
  Description: attr('description', text),
  Meta: attr('meta', textMap),
  Capabilities: one('capabilities', capabilities),
  Quota: attr('quota', text),
  NodePoolConfiguration: one('node_pool_config', choice),
  VaultConfiguration: one('vault', choice),
  ConsulConfiguration: one('consul', choice),
  // So that what `namespace inspect` prints can be applied again.
  Hash: unstored(attr(API_ONLY, text)),
  CreateIndex: unstored(attr(API_ONLY, natural)),
  ModifyIndex: unstored(attr(API_ONLY, natural)),
});

const NAMESPACE = { noun: 'namespace', schema };

/** Nomad reads these as HCL1, so `${...}` is plain text. HCL's JSON syntax will do too. */
export const namespaceFromHcl = (file: SourceFile): NamespaceSpec =>
  specFromHcl(NAMESPACE, file, isJsonSyntax(file) ? { outline: outlineOf(schema) } : { syntax: 'hcl1' });

export const namespaceFromJson = (file: SourceFile): NamespaceSpec => specFromJson(NAMESPACE, file);
