namespace System.Runtime;

// Crossgen2 knows the attribute by its name. The core library's own is internal.
class BypassReadyToRunAttribute : Attribute { }
