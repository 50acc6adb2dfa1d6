import { fromTimestamp, type Nanos, type Timestamp } from '../base/time.ts';
import {
  type AclPolicy,
  type AclRole,
  type AclToken,
  hasExpired,
  type PolicyStub,
  type TokenStub,
} from '../model/access/acl.ts';
import { type Column, fields, paragraphs, printable, printableLines, section, table } from './text/layout.ts';
import { formatTime } from './text/units.ts';

const NAME: Column<{ readonly Name: string }> = { title: 'Name', cell: ({ Name }) => printable(Name) };
const ID: Column<{ readonly ID: string }> = { title: 'ID', cell: (row) => printable(row.ID) };
const DESCRIPTION: Column<{ readonly Description: string }> = {
  title: 'Description',
  cell: ({ Description }) => printable(Description),
};

const attachmentOf = ({ JobACL }: PolicyStub): string =>
  printable([JobACL?.Namespace, JobACL?.JobID, JobACL?.Group, JobACL?.Task].filter(Boolean).join('/'));

export function formatPolicies(policies: readonly PolicyStub[]): string {
  if (policies.length === 0) return 'No policies found';
  const attachment = policies.some(attachmentOf) ? [{ title: 'Attached To', cell: attachmentOf }] : [];
  return table(policies, [NAME, DESCRIPTION, ...attachment]);
}

export const formatPolicy = ({ Name, Description, JobACL, Rules, CreateIndex, ModifyIndex }: AclPolicy): string =>
  paragraphs(
    fields({ Name: printable(Name), Description: printable(Description), CreateIndex, ModifyIndex }),
    JobACL?.Namespace &&
      section(
        'Associated Workload',
        fields({
          Namespace: printable(JobACL.Namespace),
          JobID: printable(JobACL.JobID),
          Group: printable(JobACL.Group),
          Task: printable(JobACL.Task),
        }),
      ),
    section('Rules', `\n${printableLines(Rules.replaceAll('\r\n', '\n')).trimEnd()}`),
  );

const policiesOf = ({ Policies }: AclRole): string =>
  printable(
    Policies.map(({ Name }) => Name)
      .sort()
      .join(','),
  );

export const formatRoles = (roles: readonly AclRole[]): string =>
  roles.length > 0
    ? table(roles, [ID, NAME, DESCRIPTION, { title: 'Policies', cell: policiesOf }])
    : 'No ACL roles found';

export const formatRole = (role: AclRole): string =>
  fields({
    ID: ID.cell(role),
    Name: NAME.cell(role),
    Description: DESCRIPTION.cell(role),
    Policies: policiesOf(role),
    'Create Index': role.CreateIndex,
    'Modify Index': role.ModifyIndex,
  });

export const formatTokens = (tokens: readonly TokenStub[], now: Nanos): string =>
  tokens.length === 0
    ? 'No tokens found'
    : table(tokens, [
        NAME,
        { title: 'Type', cell: ({ Type }) => printable(Type) },
        { title: 'Global', cell: ({ Global }) => Global },
        { title: 'Accessor ID', cell: ({ AccessorID }) => printable(AccessorID) },
        { title: 'Expired', cell: (token) => hasExpired(token, now) },
      ]);

function timeOf(timestamp: Timestamp | null): string {
  const time = fromTimestamp(timestamp);
  return time === undefined ? '' : formatTime(time);
}

export function formatToken({ Policies, Roles, ...token }: AclToken): string {
  const isManagement = token.Type === 'management';
  return paragraphs(
    fields({
      'Accessor ID': printable(token.AccessorID),
      'Secret ID': printable(token.SecretID),
      Name: printable(token.Name),
      Type: printable(token.Type),
      Global: token.Global,
      'Create Time': timeOf(token.CreateTime),
      'Expiry Time': timeOf(token.ExpirationTime),
      'Create Index': token.CreateIndex,
      'Modify Index': token.ModifyIndex,
      Policies: isManagement ? 'n/a' : printable(`[${Policies?.join(' ') ?? ''}]`),
      Roles: isManagement ? 'n/a' : undefined,
    }),
    !isManagement && section('Roles', Roles?.length ? table(Roles, [ID, NAME]) : '<none>'),
  );
}
