// What build.ts puts into the bundle.

declare module "*.spv" {
  const bytes: Uint8Array<ArrayBuffer>;
  export default bytes;
}

declare module "*.wasm" {
  const bytes: Uint8Array<ArrayBuffer>;
  export default bytes;
}

declare module "*.spvasm" {
  const text: string;
  export default text;
}

/** The script of layout-worker.ts, in base64. */
declare const LAYOUT_WORKER: string;
