// Reads what .NET's own libraries say of methods and types, for tests to hold causes against.
// Each line of input is "PATH<tab>TOKEN<tab>TYPE NAMES", and each line of output is JSON.
using System.Reflection;
using System.Reflection.Metadata;
using System.Reflection.Metadata.Ecma335;
using System.Reflection.PortableExecutable;
using System.Text.Json;

var files = new Dictionary<string, (PEReader, HashSet<string>)>();
for (string line; (line = Console.ReadLine()) != null;)
{
    string[] words = line.Split('\t');
    if (!files.TryGetValue(words[0], out var file))
    {
        var opened = new PEReader(File.OpenRead(words[0]));
        var all = opened.GetMetadataReader();
        files[words[0]] = file = (opened, all.TypeDefinitions.Select(type => FullName(all, type)).ToHashSet());
    }
    var (pe, types) = file;
    var reader = pe.GetMetadataReader();
    int token = Convert.ToInt32(words[1], 16);
    var method = reader.GetMethodDefinition(MetadataTokens.MethodDefinitionHandle(token));
    bool precompiled = pe.PEHeaders.CorHeader.ManagedNativeHeaderDirectory.Size != 0;
    Console.WriteLine(JsonSerializer.Serialize(new
    {
        precompiled,
        has_entry_point = precompiled && HasEntryPoint(pe, (uint)(token & 0xffffff) - 1),
        aggressive = method.ImplAttributes.HasFlag(MethodImplAttributes.AggressiveOptimization),
        pinvoke = method.Attributes.HasFlag(MethodAttributes.PinvokeImpl),
        attributes = method.GetCustomAttributes().Select(attribute => AttributeName(reader, attribute)),
        defines = words.Skip(2).Where(types.Contains),
    }));
}

static string FullName(MetadataReader reader, TypeDefinitionHandle handle)
{
    var type = reader.GetTypeDefinition(handle);
    string name = $"{reader.GetString(type.Namespace)}.{reader.GetString(type.Name)}".TrimStart('.');
    return type.IsNested ? $"{FullName(reader, type.GetDeclaringType())}+{name}" : name;
}

static string AttributeName(MetadataReader reader, CustomAttributeHandle handle)
{
    var constructor = reader.GetCustomAttribute(handle).Constructor;
    var type = constructor.Kind == HandleKind.MethodDefinition
        ? reader.GetMethodDefinition((MethodDefinitionHandle)constructor).GetDeclaringType()
        : reader.GetMemberReference((MemberReferenceHandle)constructor).Parent;
    return type.Kind switch
    {
        HandleKind.TypeDefinition => reader.GetString(reader.GetTypeDefinition((TypeDefinitionHandle)type).Name),
        HandleKind.TypeReference => reader.GetString(reader.GetTypeReference((TypeReferenceHandle)type).Name),
        _ => "",
    };
}

static uint Number(ref BlobReader bytes)
{
    uint value = bytes.ReadByte();
    int more = System.Numerics.BitOperations.TrailingZeroCount(~value);
    for (int i = 1; i <= more; i++)
        value |= (uint)bytes.ReadByte() << 8 * i;
    return value >> more + 1;
}

// Looks in the sparse array of section 103.
static bool HasEntryPoint(PEReader pe, uint index)
{
    var bytes = pe.GetSectionData(pe.PEHeaders.CorHeader.ManagedNativeHeaderDirectory.RelativeVirtualAddress).GetReader();
    bytes.Offset = 16;
    while (bytes.ReadInt32() != 103)
        bytes.Offset += 8;
    bytes = pe.GetSectionData(bytes.ReadInt32()).GetReader();
    uint header = Number(ref bytes);
    if (index >= header >> 2)
        return false;
    int start = bytes.Offset, width = 1 << (int)(header & 3);
    bytes.Offset += (int)(index / 16) * width;
    bytes.Offset = start + (width == 1 ? bytes.ReadByte() : width == 2 ? bytes.ReadUInt16() : bytes.ReadInt32());
    for (uint bit = 8; bit > 0; bit /= 2)
    {
        int at = bytes.Offset;
        uint node = Number(ref bytes);
        if ((index & bit) != 0 && (node & 2) != 0)
            bytes.Offset = at + (int)(node >> 2);
        else if ((index & bit) != 0 || (node & 1) == 0)
            return node == index % 16 << 2;
    }
    return true;
}
