import { SECOND } from '../../base/time.ts';
import { withDefaults } from '../defaults.ts';
import { gatewayProxy } from '../schema/gateway.ts';
import type { Gateway, Network } from '../types.ts';

export const CONNECT_TIMEOUT = 5 * SECOND;

type Proxy = NonNullable<Gateway['Proxy']>;

/** The port that is mapped to the service's, which is not known before placement. */
const MAPPED = -1;

/** In a network namespace of its own, a gateway listens on every address unless its author chose some. */
export function withProxyDefaults(gateway: Gateway, { Mode }: Network): Gateway {
  const given = gateway.Proxy ?? withDefaults(gatewayProxy, {});
  const proxy = { ...given, ConnectTimeout: given.ConnectTimeout ?? CONNECT_TIMEOUT };
  const isChosen =
    proxy.EnvoyGatewayBindAddresses || proxy.EnvoyGatewayBindTaggedAddresses || proxy.EnvoyGatewayNoDefaultBind;
  if (Mode === 'host' || isChosen) return { ...gateway, Proxy: proxy };
  return {
    ...gateway,
    Proxy: {
      ...proxy,
      EnvoyGatewayNoDefaultBind: true,
      EnvoyGatewayBindAddresses: bindAddresses(gateway),
    },
  };
}

function bindAddresses({ Ingress, Terminating }: Gateway): Proxy['EnvoyGatewayBindAddresses'] {
  const at = (Port: number) => ({ Address: '0.0.0.0', Port });
  if (!Ingress) return Terminating ? { default: at(MAPPED) } : { wan: at(MAPPED), lan: at(MAPPED) };
  const entries = (Ingress.Listeners ?? []).flatMap(({ Port, Services }) =>
    (Services ?? []).map(({ Name }) => [Name, at(Port)] as const),
  );
  return entries.length > 0 ? Object.fromEntries(entries) : null;
}
