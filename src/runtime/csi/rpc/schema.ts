// The part of the Container Storage Interface that we speak. Only the numbers and types of fields reach the wire, so
// messages of one shape share a definition, and a field that we never read is left out.

export const SCHEMA = `
syntax = "proto3";
package csi.v1;

service Identity {
  rpc GetPluginInfo (Nothing) returns (PluginInfo);
  rpc GetPluginCapabilities (Nothing) returns (PluginCapabilities);
  rpc Probe (Nothing) returns (Readiness);
}

service Controller {
  rpc ControllerGetCapabilities (Nothing) returns (ControllerCapabilities);
  rpc CreateVolume (Create) returns (Created);
  rpc DeleteVolume (Delete) returns (Nothing);
  rpc ValidateVolumeCapabilities (Validate) returns (Verdict);
  rpc ControllerPublishVolume (Attach) returns (Attached);
  rpc ControllerUnpublishVolume (Detach) returns (Nothing);
}

service Node {
  rpc NodeGetInfo (Nothing) returns (NodeInfo);
  rpc NodeGetCapabilities (Nothing) returns (NodeCapabilities);
  rpc NodeStageVolume (Stage) returns (Nothing);
  rpc NodeUnstageVolume (Unstage) returns (Nothing);
  rpc NodePublishVolume (Publish) returns (Nothing);
  rpc NodeUnpublishVolume (Unpublish) returns (Nothing);
}

message Nothing {}
message Topology { map<string, string> segments = 1; }

message VolumeCapability {
  enum Mode {
    UNKNOWN = 0;
    SINGLE_NODE_WRITER = 1;
    SINGLE_NODE_READER_ONLY = 2;
    MULTI_NODE_READER_ONLY = 3;
    MULTI_NODE_SINGLE_WRITER = 4;
    MULTI_NODE_MULTI_WRITER = 5;
    SINGLE_NODE_SINGLE_WRITER = 6;
    SINGLE_NODE_MULTI_WRITER = 7;
  }
  message Mount { string fs_type = 1; repeated string mount_flags = 2; }
  message Access { Mode mode = 1; }
  Nothing block = 1;
  Mount mount = 2;
  Access access_mode = 3;
}

message PluginInfo { string name = 1; string vendor_version = 2; }

message PluginCapabilities {
  enum Type { UNKNOWN = 0; CONTROLLER_SERVICE = 1; VOLUME_ACCESSIBILITY_CONSTRAINTS = 2; }
  message Service { Type type = 1; }
  message Capability { Service service = 1; }
  repeated Capability capabilities = 1;
}

message Readiness {
  message Flag { bool value = 1; }
  Flag ready = 1;
}

message ControllerCapabilities {
  enum Type {
    UNKNOWN = 0;
    CREATE_DELETE_VOLUME = 1;
    PUBLISH_UNPUBLISH_VOLUME = 2;
    LIST_VOLUMES = 3;
    GET_CAPACITY = 4;
    CREATE_DELETE_SNAPSHOT = 5;
    LIST_SNAPSHOTS = 6;
    CLONE_VOLUME = 7;
    PUBLISH_READONLY = 8;
    EXPAND_VOLUME = 9;
    LIST_VOLUMES_PUBLISHED_NODES = 10;
    VOLUME_CONDITION = 11;
    GET_VOLUME = 12;
  }
  message Rpc { Type type = 1; }
  message Capability { Rpc rpc = 1; }
  repeated Capability capabilities = 1;
}

message Create {
  message Range { int64 required_bytes = 1; int64 limit_bytes = 2; }
  message Origin { string id = 1; }
  message Source { Origin snapshot = 1; Origin volume = 2; }
  message Places { repeated Topology requisite = 1; repeated Topology preferred = 2; }
  string name = 1;
  Range capacity_range = 2;
  repeated VolumeCapability volume_capabilities = 3;
  map<string, string> parameters = 4;
  map<string, string> secrets = 5;
  Source volume_content_source = 6;
  Places accessibility_requirements = 7;
}

message Created {
  message Volume {
    int64 capacity_bytes = 1;
    string volume_id = 2;
    map<string, string> volume_context = 3;
    repeated Topology accessible_topology = 5;
  }
  Volume volume = 1;
}

message Delete { string volume_id = 1; map<string, string> secrets = 2; }

message Validate {
  string volume_id = 1;
  map<string, string> volume_context = 2;
  repeated VolumeCapability volume_capabilities = 3;
  map<string, string> parameters = 4;
  map<string, string> secrets = 5;
}

message Verdict {
  message Confirmed { repeated VolumeCapability volume_capabilities = 2; }
  Confirmed confirmed = 1;
  string message = 2;
}

message Attach {
  string volume_id = 1;
  string node_id = 2;
  VolumeCapability volume_capability = 3;
  bool readonly = 4;
  map<string, string> secrets = 5;
  map<string, string> volume_context = 6;
}

message Attached { map<string, string> publish_context = 1; }
message Detach { string volume_id = 1; string node_id = 2; map<string, string> secrets = 3; }

message NodeInfo { string node_id = 1; int64 max_volumes_per_node = 2; Topology accessible_topology = 3; }

message NodeCapabilities {
  enum Type { UNKNOWN = 0; STAGE_UNSTAGE_VOLUME = 1; GET_VOLUME_STATS = 2; EXPAND_VOLUME = 3; VOLUME_CONDITION = 4; }
  message Rpc { Type type = 1; }
  message Capability { Rpc rpc = 1; }
  repeated Capability capabilities = 1;
}

message Stage {
  string volume_id = 1;
  map<string, string> publish_context = 2;
  string staging_target_path = 3;
  VolumeCapability volume_capability = 4;
  map<string, string> secrets = 5;
  map<string, string> volume_context = 6;
}

message Unstage { string volume_id = 1; string staging_target_path = 2; }

message Publish {
  string volume_id = 1;
  map<string, string> publish_context = 2;
  string staging_target_path = 3;
  string target_path = 4;
  VolumeCapability volume_capability = 5;
  bool readonly = 6;
  map<string, string> secrets = 7;
  map<string, string> volume_context = 8;
}

message Unpublish { string volume_id = 1; string target_path = 2; }
`;
