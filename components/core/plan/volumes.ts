// The kinds of Kubernetes' own that hold data.
import { isMap, isPlain, listAt, stableJson, valueAt } from "../config/values";
import { kindOf } from "./names";
import type { Manifest } from "./types";

/** A StatefulSet's claims outlive it, but one of another name or namespace starts with empty ones. */
export const VOLUME_KINDS: Record<string, (object: Manifest) => boolean> = {
  "PersistentVolumeClaim.": () => true,
  "PersistentVolume.": () => true,
  "StatefulSet.apps": (object) => listAt(object, ["spec", "volumeClaimTemplates"]).length > 0,
};

/** The fields of `spec` for whose change the provider deletes the object and makes it again. */
const FIXED: Record<string, string[]> = {
  "PersistentVolumeClaim.": ["storageClassName", "accessModes", "selector", "volumeName"],
  "PersistentVolume.": `awsElasticBlockStore azureDisk azureFile cephfs cinder csi fc flexVolume flocker
    gcePersistentDisk glusterfs hostPath iscsi local nfs photonPersistentDisk portworxVolume quobyte rbd scaleIO
    storageos vsphereVolume`.split(/\s+/),
  "StatefulSet.apps": [
    "volumeClaimTemplates",
    "selector",
    "serviceName",
    "podManagementPolicy",
    "revisionHistoryLimit",
  ],
};

/** The first field that differs and cannot change in place. One that is known only at deployment does not count. */
export function fixedFieldChanged(before: Manifest, after: Manifest): string | undefined {
  if (!isMap(before.spec)) return undefined;
  return FIXED[kindOf(after)]?.find((field) => {
    const [was, now] = [before, after].map((object) => valueAt(object, ["spec", field]) ?? null);
    return isPlain(now) && stableJson(was) !== stableJson(now);
  });
}
