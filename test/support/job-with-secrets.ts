/** A job with "hush" in every place that can hold a secret, and with all that would make a real node start or dial. */
export const jobWithSecrets = (password = 'hush-password') => ({
  ID: 'web',
  Namespace: 'shop',
  Meta: { team: 'shop' },
  UI: { Links: [{ Label: 'graphs', URL: 'https://hush-viewer@graphs.example.com/d?key=hush-link' }] },
  VaultToken: 'hush-vault',
  ConsulToken: 'hush-consul',
  NomadTokenID: 'hush-accessor',
  Payload: 'hush',
  Update: { MaxParallel: 4, MinHealthyTime: 1e6 },
  TaskGroups: [
    {
      Name: 'app',
      Count: 4,
      Migrate: { MaxParallel: 4, MinHealthyTime: 1e6 },
      Networks: [{ Mode: 'bridge', CNI: { Args: { key: 'hush-cni' } }, DynamicPorts: [{ Label: 'http' }] }],
      Scaling: { Min: 1, Max: 9, Policy: { check: [{ query: 'hush-query' }] } },
      Services: [
        {
          Name: 'web',
          PortLabel: 'http',
          Tags: ['upstream=https://me:hush-tag@example.com'],
          Checks: [
            {
              ...{ Type: 'http', Interval: 1e9, Timeout: 1e9, Method: 'POST' },
              ...{ Path: '/up?key=hush-path', Header: { Authorization: ['hush-header'] }, Body: 'hush-body' },
            },
          ],
          Connect: {
            SidecarService: {
              Proxy: {
                Upstreams: [{ DestinationName: 'db', LocalBindPort: 5432, Config: { key: 'hush-upstream' } }],
                Config: { protocol: 'http', envoy_tracing_json: 'hush-tracing' },
              },
            },
            SidecarTask: { Env: { TOKEN: 'hush-sidecar' }, Config: { auth: [{ password: 'hush-sidecar-login' }] } },
          },
        },
      ],
      Tasks: [
        {
          Name: 'server',
          Driver: 'docker',
          Config: {
            image: 'shop/web:1',
            args: ['-v'],
            entrypoint: ['serve', '-db=postgres://shop:hush-database@db/shop', 'docker://redis:7@sha256:0f'],
            auth: [{ username: 'hush-user', password: 987654321 }],
            labels: [{ 'proxy.users': 'hush-label' }],
            logging: [{ type: 'splunk', config: [{ 'splunk-token': 'hush-logging' }] }],
            mount: [{ target: '/data', volume_options: [{ driver_config: [{ options: [{ o: 'hush-cifs' }] }] }] }],
          },
          Env: { PASSWORD: password, EMPTY: '' },
          Templates: [{ DestPath: 'local/config', EmbeddedTmpl: 'hush-template' }],
          Artifacts: [
            {
              GetterSource: 'http://user:hush-source@127.0.0.1:1/app.tgz',
              GetterOptions: { aws_access_key_secret: 'hush-option' },
              GetterHeaders: { Authorization: 'hush-artifact-header' },
            },
          ],
        },
        { Name: 'guest', Driver: 'qemu', Config: { image_path: 'local/a.img', guest_password: 'hush-unknown' } },
      ],
    },
  ],
});
