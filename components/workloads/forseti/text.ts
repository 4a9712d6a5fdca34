import type { Deferred } from "../../core/config/values";

export type Text = string | Deferred;
