modelsinclude_HEADERS += clients/models/include/tenon/models/convert.h
