import { LOCAL_CONTEXT, type ShownContext } from '../../model/cluster/context.ts';
import { fields, grid } from '../text/layout.ts';

const placeOf = ({ Name, Address, Home }: ShownContext): string =>
  Name === LOCAL_CONTEXT ? 'the local cluster' : Address || Home;

export const formatContexts = (contexts: readonly ShownContext[]): string =>
  grid([
    ['In use', 'Name', 'Cluster', 'Namespace', 'Region', 'Token'],
    ...contexts.map((each) => [
      each.InUse ? '*' : ' ',
      each.Name,
      placeOf(each),
      each.Namespace,
      each.Region,
      each.HasToken ? 'set' : '',
    ]),
  ]);

export const formatContext = (context: ShownContext): string =>
  fields({
    Name: context.Name || undefined,
    Cluster: placeOf(context),
    Namespace: context.Namespace || undefined,
    Region: context.Region || undefined,
    Token: context.HasToken ? 'set' : 'none',
    'CA Cert': context.CACert || undefined,
    'CA Path': context.CAPath || undefined,
    'Client Cert': context.ClientCert || undefined,
    'Client Key': context.ClientKey || undefined,
    'TLS Server Name': context.TLSServerName || undefined,
    'TLS Skip Verify': context.TLSSkipVerify || undefined,
  });
