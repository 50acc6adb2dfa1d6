// What `volume init` writes.

const HOST_HCL = `# A group asks for it with a volume block that says: type = "host", source = "data"
type      = "host"
name      = "data"
plugin_id = "mkdir"

# A group that writes needs the first of these, and one that says read_only the second.
capability {
  access_mode     = "single-node-writer"
  attachment_mode = "file-system"
}

capability {
  access_mode     = "single-node-reader-only"
  attachment_mode = "file-system"
}

# Of the folder. If a task runs as another user, give it a uid and a gid too.
parameters {
  mode = "0755"
}
`;

const HOST_JSON = {
  type: 'host',
  name: 'data',
  plugin_id: 'mkdir',
  capability: ['single-node-writer', 'single-node-reader-only'].map((access_mode) => ({
    access_mode,
    attachment_mode: 'file-system',
  })),
  parameters: { mode: '0755' },
};

const CSI_HCL = `# A group asks for it with a volume block that says: type = "csi", source = "data"
type = "csi"
id   = "data"

# What its storage calls it. No other volume of the plugin may have this name.
name = "data"

# The id in the csi_plugin block of the plugin's job. "nomadish plugin status" lists them.
plugin_id = "my-plugin"

# To register storage that exists, in place of creating it:
# external_id = "vol-1234"

capacity_min = "1GiB"
capacity_max = "2GiB"

# One block for each way in which jobs may use it.
capability {
  access_mode     = "single-node-writer"
  attachment_mode = "file-system"
}

# What these blocks take is up to the plugin. Mount flags and secrets are never shown again.
# mount_options {
#   fs_type     = "ext4"
#   mount_flags = ["noatime"]
# }
#
# parameters {
#   tier = "fast"
# }
#
# secrets {
#   password = "..."
# }
`;

const CSI_JSON = {
  type: 'csi',
  id: 'data',
  name: 'data',
  plugin_id: 'my-plugin',
  capacity_min: '1GiB',
  capacity_max: '2GiB',
  capability: [{ access_mode: 'single-node-writer', attachment_mode: 'file-system' }],
};

const EXAMPLES = { host: { hcl: HOST_HCL, json: HOST_JSON }, csi: { hcl: CSI_HCL, json: CSI_JSON } };

export const exampleVolume = (type: keyof typeof EXAMPLES, syntax: 'hcl' | 'json'): string =>
  syntax === 'hcl' ? EXAMPLES[type].hcl : `${JSON.stringify(EXAMPLES[type].json, null, 2)}\n`;
