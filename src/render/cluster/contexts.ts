import { LOCAL_CONTEXT, type ShownContext } from '../../model/context.ts';
import { fields, grid } from '../text/layout.ts';

const placeOf = ({ name, address, home }: ShownContext): string =>
  name === LOCAL_CONTEXT ? 'the local cluster' : (address ?? home ?? '');

export const formatContexts = (contexts: readonly ShownContext[]): string =>
  grid([
    ['In use', 'Name', 'Cluster', 'Namespace', 'Region', 'Token'],
    ...contexts.map((each) => [
      each['in-use'] ? '*' : ' ',
      each.name,
      placeOf(each),
      each.namespace ?? '',
      each.region ?? '',
      each['has-token'] ? 'set' : '',
    ]),
  ]);

export const formatContext = (context: ShownContext): string =>
  fields({
    Name: context.name || undefined,
    Cluster: placeOf(context),
    Namespace: context.namespace,
    Region: context.region,
    Token: context['has-token'] ? 'set' : 'none',
    'CA Cert': context['ca-cert'],
    'CA Path': context['ca-path'],
    'Client Cert': context['client-cert'],
    'Client Key': context['client-key'],
    'TLS Server Name': context['tls-server-name'],
    'TLS Skip Verify': context['tls-skip-verify'],
  });
