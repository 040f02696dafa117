// The bundler loads all of an entry module wherever it is imported. Because this file is the entry
// and index.ts is not, a module of this package that imports one kit export loads only that
// export's dependencies.
export * from './index.ts';
