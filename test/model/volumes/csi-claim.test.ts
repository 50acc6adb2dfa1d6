import { expect, test } from 'vitest';
import {
  attachesReadOnly,
  claimRequests,
  refusalOf,
  usageOf,
  useBeside,
} from '../../../src/model/volumes/csi-claim.ts';
import { FOLDER_PLUGIN } from '../../../src/model/volumes/csi-volume.ts';
import { claiming } from '../../support/fake-storage.ts';
import { buildJob } from '../../support/jobs.ts';

const FOLDER = { PluginID: FOLDER_PLUGIN, RequestedCapabilities: null };

/** From `reads multi-node-single-writer`, with perhaps an attachment mode after it. */
function use(words: string) {
  const [verb, AccessMode, AttachmentMode = 'file-system'] = words.split(' ');
  return { AccessMode, AttachmentMode, ReadOnly: verb === 'reads' };
}

test.each([
  ['reads single-node-reader-only', 'reads single-node-reader-only', 'held'],
  ['writes single-node-writer', 'writes single-node-writer', 'held'],
  ['writes single-node-writer', 'reads single-node-writer', 'held'],
  ['reads single-node-writer', 'reads multi-node-reader-only', 'held'],
  ['reads multi-node-reader-only', 'reads single-node-reader-only', 'held'],
  ['reads multi-node-reader-only', 'reads multi-node-reader-only', undefined],
  ['reads multi-node-reader-only', 'writes multi-node-single-writer', 'mode'],
  ['writes multi-node-single-writer', 'reads multi-node-reader-only', undefined],
  ['reads multi-node-single-writer', 'writes multi-node-single-writer', undefined],
  ['writes multi-node-single-writer', 'writes multi-node-single-writer', 'held'],
  ['writes multi-node-single-writer', 'writes multi-node-multi-writer', 'held'],
  ['writes multi-node-multi-writer', 'writes multi-node-single-writer', 'held'],
  ['writes multi-node-multi-writer', 'writes multi-node-multi-writer', undefined],
  ['writes multi-node-multi-writer', 'writes multi-node-multi-writer block-device', 'mode'],
])('beside one that %s, one that %s: %s', (holder, request, kind) => {
  expect(refusalOf(use(request), FOLDER, [])).toBeUndefined();
  expect(refusalOf(use(request), FOLDER, [use(holder)])?.kind).toBe(kind);
});

test('a request must match one capability in both modes, and cannot write in a mode for readers', () => {
  const RequestedCapabilities = [use('- single-node-writer'), use('- multi-node-multi-writer block-device')];
  const refusal = (words: string, volume: object = { PluginID: 'disks', RequestedCapabilities }) =>
    refusalOf(use(words), volume, [])?.kind;
  expect(refusal('writes single-node-writer')).toBeUndefined();
  expect(refusal('writes single-node-writer block-device')).toBe('capability');
  expect(refusal('writes multi-node-reader-only', FOLDER)).toBe('capability');
  expect(refusal('writes single-node-typo', FOLDER)).toBe('capability');
});

test('a reader that joined a writer lets the next writer in', () => {
  const writer = use('writes multi-node-single-writer');
  const reader = useBeside(use('reads multi-node-reader-only'), [writer]);
  expect(refusalOf(writer, FOLDER, [reader])).toBeUndefined();
  expect([reader, use('reads multi-node-reader-only')].map(attachesReadOnly)).toEqual([false, true]);
});

test('blocks with one source make one request, which writes if any does', () => {
  const blocks = { a: { Source: 'db', ReadOnly: true }, b: { Source: 'db' }, own: { PerAlloc: true } };
  const [group] = buildJob('web', claiming(blocks)).TaskGroups;
  expect(claimRequests(group, 2)).toMatchObject([{ VolumeID: 'db', ReadOnly: false }, { VolumeID: 'own[2]' }]);
});

test("a job's mount options replace the volume's field by field, and a block device has none", () => {
  const ofVolume = { FSType: 'ext4', MountFlags: ['noatime'] };
  const merged = (words: string, ofJob) => usageOf(use(words), ofJob, ofVolume).MountOptions;
  expect(merged('writes single-node-writer', null)).toEqual(ofVolume);
  expect(merged('writes single-node-writer', { FSType: '', MountFlags: ['sync'] })).toEqual({
    FSType: 'ext4',
    MountFlags: ['sync'],
  });
  expect(merged('writes single-node-writer block-device', null)).toBeNull();
});
